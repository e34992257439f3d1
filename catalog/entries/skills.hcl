skill "accessibility-audit" {
  summary  = "Find and fix what keeps keyboard and screen reader users out of an interface"
  category = "design"
  source   = "./skills/accessibility-audit/1"
}

skill "api-design" {
  summary  = "Design or change an API so that callers can rely on it"
  category = "code"
  source   = "./skills/api-design/1"
}

skill "database-migration" {
  summary  = "Change a schema or its data without downtime or loss"
  category = "database"
  source   = "./skills/database-migration/1"
}

skill "dependency-upgrade" {
  summary  = "Upgrade a dependency and prove that nothing broke"
  category = "code"
  source   = "./skills/dependency-upgrade/1"
}

skill "design-level-up" {
  summary  = "Turn a working but plain interface into a polished one"
  category = "design"
  source   = "./skills/design-level-up/1"
}

skill "explore-codebase" {
  summary  = "Learn an unfamiliar codebase and explain how it works"
  category = "code"
  source   = "./skills/explore-codebase/1"
}

skill "performance-profile" {
  summary  = "Make slow code faster by measuring it"
  category = "code"
  source   = "./skills/performance-profile/1"
}

skill "safe-refactor" {
  summary  = "Restructure code without changing what it does"
  category = "code"
  source   = "./skills/safe-refactor/1"
}

skill "site-analyzer" {
  summary  = "Write a web app's routes, forms and navigation to a JSON file for a browser server to use"
  category = "browser"
  source   = "./skills/site-analyzer/1"
}

skill "write-docs" {
  summary  = "Write a README or guide that a newcomer can follow"
  category = "docs"
  source   = "./skills/write-docs/1"
}
