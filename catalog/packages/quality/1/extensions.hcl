skill "code-review" { source = "./skills/code-review" }
skill "security-review" { source = "./skills/security-review" }

rule "code-conventions" { source = "./rules/code-conventions.md" }
