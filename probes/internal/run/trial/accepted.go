//go:build linux

package trial

import (
	"errors"
	"fmt"
	"os"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"github.com/racewindow/racewindow/probes"
)

const (
	acceptedFile = "/dev/shm/.racewindow-accepted"
	// neverRead is the time of access that it is given, in seconds. A read sets another.
	neverRead = 1
)

// acceptedList is the file in which the check finds the accepted ids, one a line.
type acceptedList struct {
	isEmpty bool
	problem string
}

// listAccepted takes those that the load had served, unless the account has a source of its own.
func (t *trial) listAccepted(account *probes.Work) (list acceptedList) {
	var ids strings.Builder
	if account != nil && account.Accepted.From != "" {
		list.problem = account.Accepted.Problem
		for _, id := range t.work.Accepted() {
			fmt.Fprintln(&ids, id)
		}
	} else {
		for _, request := range t.clients.Served() {
			fmt.Fprintln(&ids, request.ID)
		}
	}
	list.isEmpty = ids.Len() == 0
	err := errors.Join(
		os.WriteFile(acceptedFile, []byte(ids.String()), 0o644),
		os.Chtimes(acceptedFile, time.Unix(neverRead, 0), time.Time{}))
	if err != nil { // as when the target has filled the trial's room
		list.problem = err.Error()
	}
	return list
}

func (acceptedList) wasRead() bool {
	var stat unix.Stat_t
	return unix.Stat(acceptedFile, &stat) == nil && stat.Atim.Sec != neverRead
}
