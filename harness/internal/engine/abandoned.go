package engine

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strconv"
	"strings"
	"time"

	"github.com/moby/moby/client"
	"golang.org/x/sys/unix"
)

// A running container removes itself when its input ends. Only a harness killed
// between creating and starting one leaves it behind, so it is labelled with
// its owner, for a later run to remove.
const ownerLabel = "org.racewindow.owner"

// place names the set of processes in which a pid means something.
func place() string {
	host, _ := os.Hostname()
	namespace, _ := os.Readlink("/proc/self/ns/pid") // Linux only
	return host + "/" + namespace + "/"
}

func owner() string { return fmt.Sprint(place(), os.Getpid()) }

func (e *Engine) removeAbandoned(ctx context.Context) {
	const surelyAbandoned = time.Hour
	list, err := e.client.ContainerList(ctx, client.ContainerListOptions{All: true, Filters: client.Filters{}.Add("label", ownerLabel)})
	if err != nil {
		return // it is tried again by the next run
	}
	for _, c := range list.Items {
		pidText, here := strings.CutPrefix(c.Labels[ownerLabel], place())
		pid, _ := strconv.Atoi(pidText)
		// A pid that was reused only puts the removal off.
		dead := here && pid > 0 && errors.Is(unix.Kill(pid, 0), unix.ESRCH)
		if dead || c.State == "created" && time.Since(time.Unix(c.Created, 0)) > surelyAbandoned {
			_, _ = e.client.ContainerRemove(ctx, c.ID, client.ContainerRemoveOptions{Force: true, RemoveVolumes: true})
		}
	}
}
