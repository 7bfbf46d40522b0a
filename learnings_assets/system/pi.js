export default function (pi) {
  const sessionOf = ({ sessionManager, cwd }) => ({
    session_id: sessionManager.getSessionId(),
    transcript_path: sessionManager.getSessionFile(),
    cwd,
  })
  let source = "" // of a start that the model has yet to hear of
  pi.on("session_start", () => void (source = "resume"))
  pi.on("session_compact", () => void (source = "compact"))
  pi.on("before_agent_start", ({ prompt }, context) => {
    const session = sessionOf(context)
    const told = [source && ask("SessionStart", session, { source }), ask("UserPromptSubmit", session, { prompt })]
    const content = told.filter(Boolean).join("\n")
    source = ""
    if (content) return { message: { customType: "learnings", content, display: false } }
  })
  pi.on("tool_result", ({ isError, content }, context) => {
    const text = isError && ask("PostToolUseFailure", sessionOf(context), { error: content[0]?.text })
    if (text) return { content: [...content, { type: "text", text }] }
  })
  pi.on("agent_settled", (_, context) => void ask("Stop", sessionOf(context)))
  pi.on("session_shutdown", (_, context) => void ask("SessionEnd", sessionOf(context)))
}
