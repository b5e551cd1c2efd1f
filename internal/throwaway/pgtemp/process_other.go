//go:build !linux

package pgtemp

import "syscall"

// dieWithParent does nothing here: a server outlives a parent that is killed.
func dieWithParent(*syscall.SysProcAttr) {}
