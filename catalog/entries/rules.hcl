rule "small-changes" {
  summary  = "Keep each change small, checked and on the subject"
  category = "conventions"
  source   = "./rules/small-changes/1.md"
}
