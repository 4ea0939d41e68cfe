package scenarios

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"

	"github.com/racewindow/racewindow/probes/wire/paths"
	"github.com/racewindow/racewindow/scenarios/internal/pod"
	"github.com/racewindow/racewindow/scenarios/internal/yamlfile"
)

// DefaultFile is the name of a folder's scenario.
const DefaultFile = "racewindow.yaml"

var (
	// describingFiles are looked for in this order, and before any manifest.
	describingFiles = []string{DefaultFile, "compose.yaml", "compose.yml", "docker-compose.yaml", "docker-compose.yml"}
	manifestFolders = []string{".", "k8s", "kubernetes", "kube", "deploy", "deployment", "manifests"}
	workloadKind    = regexp.MustCompile(`(?m)^\s*(- )?kind:\s*["']?(Pod|Deployment|StatefulSet|DaemonSet|ReplicaSet|Job|CronJob)\b`)
	dockerfileName  = regexp.MustCompile(`(?i)(^|\.)(Docker|Container)file($|\.)`)
)

// Find is [Load] for whatever describes a program: a scenario, a Compose file, a manifest or a Dockerfile. Of a folder
// it takes the first of those that the folder has; of several manifests, the one with the shortest name.
func Find(path string, overrides ...string) (*Scenario, error) {
	if paths.IsFolder(path) {
		found := describingFileIn(path)
		if found == "" {
			folder, _ := filepath.Abs(path) // it is only for the message
			return nil, fmt.Errorf("%s has no %s, Compose file, manifest or Dockerfile; name one, "+
				"or give an image with --image, or the program's command after --", folder, DefaultFile)
		}
		path = found
	}
	if name := filepath.Base(path); dockerfileName.MatchString(name) && !yamlName.MatchString(name) && paths.Exists(path) {
		return Parse(path, nil, slices.Concat([]string{"target.dockerfile=" + strconv.Quote(name), "stop.as=docker"}, overrides)...)
	}
	return Load(path, overrides...)
}

func describingFileIn(folder string) string {
	var candidates []string
	for _, name := range describingFiles {
		candidates = append(candidates, filepath.Join(folder, name))
	}
	for _, inner := range manifestFolders {
		candidates = append(candidates, manifestsIn(filepath.Join(folder, inner))...)
	}
	candidates = append(candidates, filepath.Join(folder, "Dockerfile"), filepath.Join(folder, "Containerfile"))
	if i := slices.IndexFunc(candidates, paths.Exists); i >= 0 {
		return candidates[i]
	}
	return ""
}

// manifestsIn lists those that have a workload, the shortest name first.
func manifestsIn(folder string) (files []string) {
	entries, _ := os.ReadDir(folder) // most of these folders are not there
	for _, entry := range entries {
		file := filepath.Join(folder, entry.Name())
		if ext := filepath.Ext(file); ext != ".yaml" && ext != ".yml" {
			continue
		}
		data, _ := yamlfile.Any.Read(file, file) // what cannot be read is no manifest
		if text, _ := yamlfile.Manifest.Text(file, data); pod.Is(data) && workloadKind.MatchString(text) {
			files = append(files, file)
		}
	}
	slices.SortStableFunc(files, func(a, b string) int { return cmp.Compare(len(a), len(b)) })
	return files
}
