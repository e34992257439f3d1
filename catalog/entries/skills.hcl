skill "design-level-up" {
  summary  = "Turn a working but plain interface into a polished one"
  category = "design"
  source   = "./skills/design-level-up/1"
}
