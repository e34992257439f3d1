server "context7" {
  source = "catalog:context7"
}

skill "migrations" {
  source = "./skills/migrations"
}

rule "reviews" {
  content = <<-EOT
    Use when you open or review a pull request.

    Keep it to one subject, and say how it was tested.
  EOT
}
