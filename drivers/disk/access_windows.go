package disk

// Writable has no answer on Windows, where only a write tells.
func Writable(string) error { return nil }
