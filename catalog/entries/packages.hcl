package "devtools" {
  summary  = "A debug checklist and workspace conventions"
  category = "code"
  source   = "./packages/devtools/1"
}

package "electron-app" {
  summary  = "An Electron workflow and main/renderer conventions"
  category = "desktop"
  source   = "./packages/electron-app/1"
}

package "quality" {
  summary  = "Code review, security review and code conventions"
  category = "code"
  source   = "./packages/quality/1"
}

package "shipping" {
  summary  = "Commits, pull requests, tests and shipping conventions"
  category = "code"
  source   = "./packages/shipping/1"
}
