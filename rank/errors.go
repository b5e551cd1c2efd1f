package rank

import (
	"errors"

	"github.com/pgrank/pgrank/internal/admin/manage"
)

// These are for errors.Is. The text of the error that is returned names the cause.
var (
	// ErrRefused says that a request will not succeed as it is: a definition is wrong, its name is taken,
	// or a server lacks a setting or a right.
	ErrRefused = manage.ErrRefused
	// ErrNotInstalled says that the target has no schema pgrank, and so no index. [Client.Create] installs it.
	ErrNotInstalled = manage.ErrNotInstalled
	// ErrNotFound says that no index has the name.
	ErrNotFound = manage.ErrNotFound
	// ErrFailed says that an index that was waited for has failed, and gives no answers.
	ErrFailed = errors.New("the index has failed")
	// ErrTimeout says that [Client.Wait] ran out of time.
	ErrTimeout = errors.New("the rank indexes did not catch up")
)
