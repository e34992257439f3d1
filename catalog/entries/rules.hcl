rule "ask-before-destroying" {
  summary  = "Ask before an action that cannot be undone"
  category = "security"
  source   = "./rules/ask-before-destroying/1.md"
}

rule "no-secrets" {
  summary  = "Keep secrets out of code, commits and output"
  category = "security"
  source   = "./rules/no-secrets/1.md"
}

rule "report-honestly" {
  summary  = "Report what you checked, and what you did not"
  category = "conventions"
  source   = "./rules/report-honestly/1.md"
}

rule "small-changes" {
  summary  = "Keep each change small, checked and on the subject"
  category = "conventions"
  source   = "./rules/small-changes/1.md"
}
