skill "write-commit" { source = "./skills/write-commit" }
skill "write-pull-request" { source = "./skills/write-pull-request" }
skill "write-tests" { source = "./skills/write-tests" }

rule "shipping-conventions" { source = "./rules/shipping-conventions.md" }
