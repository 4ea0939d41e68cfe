package formats

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"github.com/racewindow/racewindow/probes/wire"
)

// A database is whole if SQLite can recover it from its journal, and finds no fault then. Only
// SQLite can say that, so its own command is given a copy.

const longestCheck = time.Minute

// damage is what SQLite says of a file that it cannot even check.
var damage = []string{"malformed", "not a database"}

// FindSQLite returns the command that checks a database.
func FindSQLite() (string, error) {
	command, err := exec.LookPath("sqlite3")
	if err != nil {
		return "", errors.New("a database is checked by the sqlite3 command, which is not on your PATH; install it")
	}
	return command, nil
}

func checkDatabase(ctx context.Context, body wire.Body, scratch string) (fault string, err error) {
	command, err := FindSQLite()
	if err != nil {
		return "", err
	}
	folder, err := os.MkdirTemp(scratch, "database")
	if err != nil {
		return "", err
	}
	defer os.RemoveAll(folder)
	database := filepath.Join(folder, "copy.db")
	err = os.WriteFile(database, body.Data, 0o600)
	for suffix, data := range body.Beside {
		err = errors.Join(err, os.WriteFile(database+suffix, data, 0o600))
	}
	if err != nil {
		return "", err
	}
	ctx, cancel := context.WithTimeout(ctx, longestCheck)
	defer cancel()
	check := exec.CommandContext(ctx, command, "-batch", "-init", os.DevNull, database, "PRAGMA integrity_check(1)")
	output, err := check.CombinedOutput()
	said := strings.Join(strings.Fields(strings.ReplaceAll(string(output), "*** in database main ***", "")), " ")
	for _, phrase := range damage {
		if strings.Contains(said, phrase) {
			return said, nil
		}
	}
	switch {
	case err != nil:
		return "", fmt.Errorf("sqlite3 failed with %w: %s", err, said)
	case said == "ok":
		return "", nil
	default:
		return said, nil
	}
}
