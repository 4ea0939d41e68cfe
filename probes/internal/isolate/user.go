//go:build linux

package isolate

import (
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/racewindow/racewindow/internal/wire"
)

// hostHome is the fresh HOME of a target that runs the host's programs.
const hostHome = "/home/trial"

type user struct {
	uid, gid int
	groups   []uint32
	home     string
	switched bool // false if the target keeps the probe's ids
}

// lookUpUser reads USER[:GROUP] as Docker does, from the target's /etc.
func lookUpUser(spec wire.Workspace) (user, error) {
	u := user{uid: os.Getuid(), gid: os.Getgid(), home: hostHome}
	if spec.User == "" {
		return u, nil
	}
	u.switched = true
	u.gid = 0
	etc := "/etc"
	for _, m := range spec.Mounts {
		if m.Path == etc && m.Source != "" {
			etc = m.Source
		}
	}
	name, group, _ := strings.Cut(spec.User, ":")
	groups := table(etc + "/group")
	uid, account, ok := resolve(table(etc+"/passwd"), name)
	if !ok {
		return u, fmt.Errorf("there is no user %q in the target's /etc/passwd", name)
	}
	u.uid = uid
	if len(account) > 5 {
		u.gid, _ = strconv.Atoi(account[3])
		if spec.Image {
			u.home = account[5]
		}
		for _, g := range groups {
			if gid, err := strconv.Atoi(g[2]); err == nil && slices.Contains(strings.Split(g[3], ","), account[0]) {
				u.groups = append(u.groups, uint32(gid))
			}
		}
	}
	if group != "" {
		if u.gid, _, ok = resolve(groups, group); !ok {
			return u, fmt.Errorf("there is no group %q in the target's /etc/group", group)
		}
	}
	for _, gid := range spec.Groups {
		u.groups = append(u.groups, uint32(gid))
	}
	return u, nil
}

// table reads passwd or group; in both, the third column is the id.
func table(path string) [][]string {
	text, _ := os.ReadFile(path) // an image need not have one
	var rows [][]string
	for line := range strings.Lines(string(text)) {
		if row := strings.Split(strings.TrimSpace(line), ":"); len(row) >= 4 {
			rows = append(rows, row)
		}
	}
	return rows
}

// resolve finds a name or id. An id needs no row.
func resolve(rows [][]string, key string) (id int, row []string, ok bool) {
	if i := slices.IndexFunc(rows, func(r []string) bool { return r[0] == key || r[2] == key }); i >= 0 {
		row = rows[i]
		key = row[2]
	}
	id, err := strconv.Atoi(key)
	return id, row, err == nil && id >= 0
}
