skill "debug-checklist" { source = "./skills/debug-checklist" }

rule "workspace-conventions" { source = "./rules/workspace-conventions.md" }
