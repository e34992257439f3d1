//go:build !linux && !darwin && !windows

package disk

func birth(string) string { return "" }
