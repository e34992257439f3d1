skill "electron-workflow" { source = "./skills/electron-workflow" }

rule "electron-conventions" { source = "./rules/electron-conventions.md" }
