//go:build !linux

package mcp

import "os"

// stranded cannot look into a pipe from its writing end here, so all that was
// written counts as read.
func stranded(*os.File) int64 { return 0 }
