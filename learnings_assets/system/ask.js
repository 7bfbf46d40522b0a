// Written by `learnings install`, and removed by `learnings uninstall`.
import { spawnSync } from "node:child_process"

const [program, ...words] = COMMAND

// Runs the hook for an event, and returns the memory that it gives. It never throws.
function ask(name, session, fields = {}) {
  try {
    const input = JSON.stringify({ hook_event_name: name, ...session, ...fields })
    const { stdout } = spawnSync(program, words, { input, encoding: "utf8", timeout: 10000 })
    return JSON.parse(stdout).hookSpecificOutput.additionalContext
  } catch {
    return ""
  }
}
