package main

import (
	"fmt"
	"path/filepath"
	"slices"
	"time"

	"github.com/racewindow/racewindow/ci/internal/drive"
)

const staticNginx = `daemon off;
pid nginx.pid;
events {}
http {
  access_log off;
  client_body_temp_path /tmp;
  proxy_temp_path /tmp;
  fastcgi_temp_path /tmp;
  uwsgi_temp_path /tmp;
  scgi_temp_path /tmp;
  server {
    listen 8080;
    return 200 "ok";
  }
}
`

// deployment asks for a second after each new pod, and a second before each old one's signal.
const deployment = `apiVersion: apps/v1
kind: Deployment
metadata: {name: web}
spec:
  replicas: 3
  minReadySeconds: 1
  strategy: {rollingUpdate: {maxSurge: 1, maxUnavailable: 0}}
  template:
    spec:
      containers:
        - name: web
          image: web
          command: [nginx, -e, stderr, -p, ., -c, nginx.conf, -g, master_process off;]
          ports: [{containerPort: 8080}]
          readinessProbe: {httpGet: {path: /, port: 8080}}
          lifecycle: {preStop: {sleep: {seconds: 1}}}
`

func deploys(b *drive.Bench) {
	const load = "load: {http: 'http://localhost:8080/', rate: 200/s}\n"
	folder := folderWith(b, map[string]string{
		"nginx.conf": staticNginx, "deploy.yaml": deployment,
		"reload.yaml":  load + "target: {command: nginx -e stderr -p . -c nginx.conf -g 'user root;'}\nreload: {signal: HUP, watch: 500ms}",
		"rollout.yaml": load + "from: deploy.yaml\nprograms: {web: {host: true, dir: .}}\nrollout: web\nstop: {lag: 500ms}",
	})
	against("a reload trial of nginx, less its watch", timeOfATrial(b, 20, filepath.Join(folder, "reload.yaml"))-500, "ms", "≤", 100)

	var shares []float64
	for _, n := range []int{3, 10, 30} {
		waits := time.Duration(n+1) * time.Second // each new pod's in turn, and the last old one's
		took := timeOfATrial(b, 2, filepath.Join(folder, "rollout.yaml"), "--set", fmt.Sprint("rollout.replicas=", n))
		plain(fmt.Sprintf("a rollout of %d replicas, whose file asks for waits of %v", n, waits), took, "ms")
		shares = append(shares, took/float64(waits.Milliseconds()))
	}
	against("that of 3, against its waits", shares[0], "×", "≤", 1.2)
	against("the most of the three, against its waits", slices.Max(shares), "×", "≤", 1.2)
}
