// Written by `journal setup opencode`, which replaces this file. It passes opencode's events to the journal's hook.
import { execFile } from "node:child_process"

const SETUP = {}

// Resolves to the hook's reply. A journal that is missing, slow or broken gives an empty one.
function runHook(event) {
  return new Promise((resolve) => {
    const [program, ...args] = SETUP.command
    const options = { cwd: event.cwd, timeout: SETUP.timeout, windowsHide: true }
    const child = execFile(program, args, options, (error, stdout) => {
      resolve(error ? "" : stdout)
    })
    child.stdin.on("error", () => {})
    child.stdin.end(JSON.stringify(event))
  })
    .then((printed) => JSON.parse(printed).hookSpecificOutput)
    .catch(() => ({}))
}

export const Journal = async ({ directory }) => {
  // By session: the one that started it as a subagent, its digest, the model's latest text, and the first of the
  // messages that /undo has removed.
  const parents = new Map()
  const digests = new Map()
  const answers = new Map()
  const removed = new Map()
  const created = new Set()
  // opencode does not wait for `event`, so a queue keeps the hooks in order.
  let queue = Promise.resolve()

  const rootOf = (session) => (parents.has(session) ? rootOf(parents.get(session)) : session)

  function send(name, session, fields) {
    const event = {
      hook_event_name: name,
      session_id: rootOf(session),
      agent_id: parents.has(session) ? session : undefined,
      cwd: directory,
      one_shot: process.argv[2] === "run",
      ...fields,
    }
    return (queue = queue.then(() => runHook(event)))
  }

  function start(session, source) {
    digests.set(session, send(parents.has(session) ? "SubagentStart" : "SessionStart", session, { source }))
  }

  function sendTool(name, { tool, sessionID, callID }, fields) {
    if (!new RegExp(`^(?:${SETUP.matchers[name]})$`).test(tool)) return {}
    return send(name, sessionID, { tool_name: tool, tool_use_id: callID, ...fields })
  }

  function takeAnswer(session) {
    const answer = answers.get(session)
    answers.delete(session)
    return answer
  }

  return {
    "chat.message": async ({ sessionID }, { message, parts }) => {
      // The system prompt is not saved, so a resumed session needs the whole digest, as after a compaction.
      if (!digests.has(sessionID)) start(sessionID, created.has(sessionID) ? "startup" : "compact")
      const typed = parts.filter((part) => part.type === "text" && !part.synthetic)
      if (parents.has(sessionID) || !typed.length) return
      const prompt = typed.map((part) => part.text).join("\n")
      const fields = { prompt, turn_id: message.id, removed_from: removed.get(sessionID) }
      removed.delete(sessionID)
      const { additionalContext: text } = await send("UserPromptSubmit", sessionID, fields)
      const id = `${parts.at(-1).id}j`
      if (text) parts.push({ id, sessionID, messageID: message.id, type: "text", text, synthetic: true })
    },

    "experimental.chat.system.transform": async ({ sessionID }, { system }) => {
      const digest = (await digests.get(sessionID))?.additionalContext
      if (!digest || system[0]?.startsWith("You are a title generator")) return
      // Some model servers refuse a second system message.
      system[0] = system.length ? `${system[0]}\n\n${digest}` : digest
    },

    "experimental.text.complete": async ({ sessionID }, { text }) => {
      if (text.trim()) answers.set(sessionID, text)
    },

    "tool.execute.before": async (call, { args }) => {
      const reply = await sendTool("PreToolUse", call, { tool_input: args })
      if (reply.permissionDecision === "deny") throw new Error(reply.permissionDecisionReason)
    },

    "tool.execute.after": async (call, result) => {
      // An MCP tool's result has parts, where opencode's own have one text.
      const response = result?.content ?? { output: result?.output, exit_code: result?.metadata?.exit }
      const reply = await sendTool("PostToolUse", call, { tool_input: call.args, tool_response: response })
      if (reply.additionalContext && typeof result?.output === "string") {
        result.output += `\n\n${reply.additionalContext}`
      }
    },

    event: async ({ event: { type, properties } }) => {
      if (type === "session.created") {
        const { id, parentID } = properties.info
        created.add(id)
        if (parentID) parents.set(id, parentID)
      } else if (type === "message.removed") {
        if (!removed.has(properties.sessionID)) removed.set(properties.sessionID, properties.messageID)
      } else if (type === "session.compacted") {
        const session = properties.sessionID
        const summary = takeAnswer(session)
        start(session, "compact")
        if (!parents.has(session)) send("PostCompact", session, { compact_summary: summary })
      } else if (type === "session.idle") {
        const session = properties.sessionID
        send(parents.has(session) ? "SubagentStop" : "Stop", session, { last_assistant_message: takeAnswer(session) })
      }
    },

    dispose: () => queue,
  }
}
