#!/bin/sh
# What this prints goes into the new context. It is silent in a project with no checkpoint.
# Claude Code cuts it at 10,000 characters, which --short stays under.
command -v gatekeeper >/dev/null || exit 0
saved=$(gatekeeper checkpoint show --if-any --short 2>&1)
[ -n "$saved" ] || exit 0
printf '%s\n\n%s\n' "The context was cleared, and this project has a checkpoint. Go on from it when the user asks to, or types /resume-plan." "$saved"
