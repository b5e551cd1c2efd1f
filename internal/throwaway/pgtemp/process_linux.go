package pgtemp

import "syscall"

// dieWithParent asks for an immediate shutdown should this process be killed.
func dieWithParent(attr *syscall.SysProcAttr) { attr.Pdeathsig = syscall.SIGQUIT }
