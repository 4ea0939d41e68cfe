//go:build linux

package isolate

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/racewindow/racewindow/probes/wire"
	"github.com/racewindow/racewindow/probes/wire/paths"
)

// hostHome is the fresh HOME of a target that runs the host's programs.
const hostHome = "/home/trial"

// User is whom a process runs as.
type User struct {
	uid, gid int
	groups   []uint32
	home     string
	switched bool // false if it keeps the probe's ids
}

// Home returns the user's own folder.
func (u User) Home() string { return u.home }

func (u User) makeHome() error {
	if !strings.HasPrefix(u.home, hostHome) || paths.Exists(u.home) { // that of an image is as the image has it
		return nil
	}
	if err := os.MkdirAll(u.home, 0o755); errors.Is(err, unix.EROFS) { // as for a hook's user in a sealed root
		return nil
	} else if err != nil {
		return err
	}
	return os.Lchown(u.home, u.uid, u.gid)
}

// targetsUser reads the workspace's user from the target's /etc, before there is any sandbox.
func targetsUser(spec wire.Workspace) (User, error) {
	if spec.User == "" {
		return User{uid: os.Getuid(), gid: os.Getgid(), home: hostHome}, nil
	}
	etc := "/etc"
	for _, m := range spec.Mounts {
		if m.Key() == etc && m.Source != "" {
			etc = m.Source
		}
	}
	u, err := lookUpUser(spec.User, etc)
	if !spec.Image {
		u.home = hostHome
	}
	for _, gid := range spec.Groups {
		u.groups = append(u.groups, uint32(gid))
	}
	return u, err
}

// OtherUser finds a user for a command that is not to run as the target's, and gives it a
// home. The calling thread must be in the sandbox.
func (s *Sandbox) OtherUser(rootfs *RootFS, name string, groups ...string) (user *User, err error) {
	s.Visit(rootfs, func() { user, err = otherUser(name, groups, s.hasImage(rootfs)) })
	return user, err
}

func otherUser(name string, groups []string, inImage bool) (*User, error) {
	u, err := lookUpUser(name, "/etc")
	if err != nil {
		return nil, err
	}
	for _, group := range groups {
		gid, _, known := resolve(table("/etc/group"), group)
		if !known {
			return nil, fmt.Errorf("there is no group %q in the target's /etc/group", group)
		}
		u.groups = append(u.groups, uint32(gid))
	}
	if !inImage {
		u.home = fmt.Sprintf("%s-%d", hostHome, u.uid)
	}
	return &u, u.makeHome()
}

// lookUpUser reads USER[:GROUP] as Docker does. With no account, its home is the root.
func lookUpUser(user, etc string) (User, error) {
	name, group, _ := strings.Cut(user, ":")
	groups := table(etc + "/group")
	uid, account, ok := resolve(table(etc+"/passwd"), name)
	if !ok {
		return User{}, fmt.Errorf("there is no user %q in the target's /etc/passwd", name)
	}
	u := User{uid: uid, home: "/", switched: true}
	if len(account) > 5 {
		u.gid, _ = strconv.Atoi(account[3])
		u.home = cmp.Or(account[5], u.home)
		for _, g := range groups {
			if gid, err := strconv.Atoi(g[2]); err == nil && slices.Contains(strings.Split(g[3], ","), account[0]) {
				u.groups = append(u.groups, uint32(gid))
			}
		}
	}
	if group != "" {
		if u.gid, _, ok = resolve(groups, group); !ok {
			return User{}, fmt.Errorf("there is no group %q in the target's /etc/group", group)
		}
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
