const database = `${process.env.XDG_DATA_HOME || `${process.env.HOME}/.local/share`}/opencode/opencode.db`

// Memory goes into the system prompt, which OpenCode builds for each request and does not store.
function memory(cwd) {
  const told = new Map()
  const tell = (id, name, fields) => {
    const text = ask(name, { session_id: id, transcript_path: database, cwd }, fields)
    told.set(id, [told.get(id), text].filter(Boolean).join("\n"))
  }
  process.on("exit", () => told.forEach((_, id) => tell(id, "SessionEnd")))
  return {
    tell,
    of: (id) => told.get(id),
    prompt(id, prompt) {
      if (!told.has(id)) tell(id, "SessionStart", { source: "startup" })
      tell(id, "UserPromptSubmit", { prompt })
    },
  }
}

export default {
  id: "learnings",
  // OpenCode 1
  async server({ directory }) {
    const { tell, of, prompt } = memory(directory)
    return {
      "chat.message": async ({ sessionID }, { parts }) =>
        prompt(sessionID, parts.map((part) => (part.synthetic ? "" : part.text)).join("\n")),
      "experimental.chat.system.transform": async ({ sessionID }, { system }) => {
        if (of(sessionID)) system.push(of(sessionID))
      },
      "tool.execute.after": async ({ sessionID }, { metadata, output }) => {
        if (metadata?.exit) tell(sessionID, "PostToolUseFailure", { error: output })
      },
      async event({ event }) {
        if (event.type === "session.idle") tell(event.properties.sessionID, "Stop")
      },
    }
  },
  // OpenCode 2
  async setup(context) {
    const { tell, of, prompt } = memory(context.location.directory)
    await context.session.hook("prompt", (event) => prompt(event.sessionID, event.prompt.text))
    await context.session.hook("context", ({ sessionID, system }) => {
      if (of(sessionID)) system.push({ type: "text", text: of(sessionID) })
    })
    await context.tool.hook("execute.after", ({ sessionID, result }) => {
      if (result?.metadata?.exit) tell(sessionID, "PostToolUseFailure", { error: result.output.output })
    })
    await context.session.hook("experimental.idle", ({ sessionID }) => tell(sessionID, "Stop"))
  },
}
