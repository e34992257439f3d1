//go:build !linux

package disk

func writersOf(string) writers { return writersUnknown }
