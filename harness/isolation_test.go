package harness_test

import (
	"fmt"
	"net"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/racewindow/racewindow/harness/internal/asuser"
)

var _ = onBothRuntimes("Isolation", func(runtime string) {
	It("gives each trial fresh files, ports, IPC and processes", func() {
		p := script(`
for dir in . /tmp /run /var/tmp /dev/shm "$HOME"; do
  [[ -e $dir/mark ]] && echo "stale $dir"
  : >"$dir/mark"
done
echo "$(<given) pid $$ queues $(tail -n +2 /proc/sysvipc/msg | wc -l)"
echo changed >given; rm -r old; ipcmk -Q >/dev/null
python3 -c '
import socket, time
s = socket.create_server(("localhost", 8080)); open("ready", "w"); time.sleep(600)' &
wait`, "expect: {orphans: 1}\nstop: {settle: 0s}")
		p.Write(asuser.Files{"given": "as given", "old/file": ""})
		result := run(p, runtime, 3, "--out", filepath.Join(p.Tmp, "out"))
		Expect(result.Status).To(BeZero())
		Expect(result.Outputs()).To(HaveEach("as given pid 2 queues 0"))
		Expect(asuser.Sh(p.Dir, "find . -type f | sort; cat given")).To(Equal("./app.sh\n./given\n./old/file\n./s.yaml\nas given"))
	})

	for _, asRoot := range []bool{false, true} {
		It(fmt.Sprintf("passes the target no privilege, descriptor, socket or environment (as the suite's own user: %v)", asRoot), func() {
			p := script(`
grep -E '^(CapEff|CapAmb|CapInh|SigBlk|SigIgn)' /proc/self/status | tr -d '\t'
grep CapBnd /proc/self/status
echo "uid $EUID session $(cut -d' ' -f6 /proc/$$/stat) slack $(</proc/self/timerslack_ns)"
echo fds $(ls /proc/self/fd)
echo env $(env | cut -d= -f1 | sort)
for path in /usr/bin /etc/passwd /proc/sys/kernel/core_pattern /sys/kernel /dev; do
  python3 -c 'import os, sys; os.access(sys.argv[1], os.W_OK) and print("writable", sys.argv[1])' $path
done
ls /run/docker.sock /var/run/docker.sock /root /proc/1/root/etc 2>/dev/null
mount -t tmpfs none /tmp 2>/dev/null && echo mounted`+idle, "")
			p.AsRoot, p.Env = asRoot, []string{"CALLERS_SECRET=1"}
			p.Wrap = []string{"bash", "-c", `trap "" TERM USR1; exec 7</dev/null "$@"`, "bash"}
			output := run(p, runtime, 1, "--set", "target.env.GIVEN=1").Outputs()[0]

			const containerCaps = 0xa80425fb
			lines := strings.Split(output, "\n")
			Expect(lines).To(HaveLen(9), output)
			Expect(lines).To(ContainElements("CapInh:0000000000000000", "CapAmb:0000000000000000", "SigBlk:0000000000000000", "SigIgn:0000000000000000",
				fmt.Sprintf("uid %d session 2 slack 50000", p.UID()), "fds 0 1 2 3", "env GIVEN HOME LC_CTYPE PATH PWD SHLVL _")) // its folder is not ASCII
			for _, line := range lines {
				if name, mask, _ := strings.Cut(line, ":"); strings.HasPrefix(name, "Cap") {
					Expect(asuser.Must(strconv.ParseUint(strings.TrimSpace(mask), 16, 64))&^containerCaps).To(BeZero(), line)
				}
			}
			if p.UID() != 0 {
				Expect(lines).To(ContainElement("CapEff:0000000000000000"))
			}
		})
	}

	It("looks like an ordinary system, with loopback only", func() {
		server := asuser.Must(net.Listen("tcp", "127.0.0.1:0"))
		DeferCleanup(server.Close)
		p := script(`
python3 - <<E
import os, pty, socket
pty.openpty()
print(socket.gethostbyname("localhost"), socket.gethostbyname(socket.gethostname()), os.getcwd())
print("up:", [n for n in os.listdir("/sys/class/net") if os.path.isdir("/sys/class/net/" + n) and open("/sys/class/net/%s/flags" % n).read() == "0x9\n"])
print("host reached:", socket.socket().connect_ex(("127.0.0.1", $PORT)) == 0)
E
echo to stdout >/dev/stdout`+idle, "")
		_, port, _ := net.SplitHostPort(server.Addr().String())
		Expect(run(p, runtime, 1, "--set", "target.env.PORT="+port).Outputs()).To(ConsistOf(
			"127.0.0.1 127.0.0.1 " + p.Dir + "\nup: ['lo']\nhost reached: False\nto stdout"))
	})

	It("gives a trial a small table of connections, which is quick to read, with the usual limits", func() {
		if _, err := os.Stat("/proc/sys/net/ipv4/tcp_child_ehash_entries"); err != nil {
			Skip("it takes Linux 6.1")
		}
		p := script("cat /proc/sys/net/ipv4/tcp_{ehash_entries,max_tw_buckets,max_syn_backlog}"+idle, "")
		Expect(run(p, runtime, 1).Outputs()).To(ConsistOf("8192\n131072\n2048"))
	})

	It("mounts what is asked, and the command's installation, read-only", func() {
		p := script("", "")
		p.Write(asuser.Files{
			"../sdk/data": "from the sdk", "../tool/lib/greeting": "from the installation", "../private": "",
			"../tool/bin/tool": "#!/bin/sh\ncat /opt/sdk/data; echo; cat \"${0%/*}/../lib/greeting\"; echo\nls ../private 2>/dev/null\n" +
				"touch /opt/sdk/new \"${0%/*}/new\" 2>&1 | grep -c Read-only" + idle,
			"s.yaml": "target: {command: tool, mounts: [../sdk:/opt/sdk]}\nready: ready",
		})
		p.Env = []string{"PATH=" + p.Path("../tool/bin") + ":" + asuser.Path}
		Expect(run(p, runtime, 1).Outputs()).To(ConsistOf("from the sdk\nfrom the installation\n2"))
	})

	It("keeps a mount below a mount read-only too", func() {
		p := script(`touch /sdk/below/new 2>&1 | grep -c Read-only`+idle, "")
		below := p.Path("../sdk/below")
		Expect(os.MkdirAll(below, 0o777)).To(Succeed())
		p.AsRoot = true
		if runtime == "local" {
			p.Wrap = []string{"unshare", "-Urm", "sh", "-c", `mount -t tmpfs none "$0" && exec "$@"`, below}
		} else { // the engine must see it
			const asRoot = `[ "$(id -u)" = 0 ] || sudo='sudo -n'; $sudo "$@"`
			asuser.Sh("/", asRoot, "mount", "-t", "tmpfs", "none", below)
			DeferCleanup(func() { asuser.Sh("/", asRoot, "umount", below) })
		}
		Expect(run(p, runtime, 1, "--set", "target.mounts=../sdk:/sdk").Outputs()).To(ConsistOf("1"))
	})

	It("refuses a mount that holds a socket", func() {
		p := script(idle, "")
		p.Write(asuser.Files{"../sdk/deep/file": ""})
		socket := asuser.Must(net.Listen("unix", p.Path("../sdk/deep/s")))
		DeferCleanup(socket.Close)
		Expect(run(p, runtime, 1, "--set", "target.mounts=../sdk")).To(refusal("deep/s is a socket"))
	})

	It("keeps services and load from the signal, and from the count of orphans", func() {
		p := script(`trap 'kill -9 -1; exit 0' TERM`+idle, `
services: [{command: "sh -c 'echo up; while true; do : >beat; sleep 0.005; done'", ready: {line: ^up}}]
load: {command: "sh -c ': >fed; exec sleep 600'"}
stop: {to: all, delay: 200ms}
expect: {check: "test -e fed && rm beat && timeout 5 sh -c 'until [ -e beat ]; do sleep 0.005; done'"}`)
		Expect(run(p, runtime, 2).Status).To(BeZero())
	})
})
