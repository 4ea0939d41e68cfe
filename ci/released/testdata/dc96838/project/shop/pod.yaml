apiVersion: v1
kind: Pod
metadata: {name: shop}
spec:
  terminationGracePeriodSeconds: 5
  initContainers:
    - {name: migrate, image: debian, command: [echo, migrated]}
    - name: proxy
      image: debian
      restartPolicy: Always
      command: [sh, /shop/idle.sh]
      volumeMounts: [{name: code, mountPath: /shop}]
      lifecycle: {preStop: {exec: {command: ["false"]}}}
  containers:
    - name: app
      image: python:3-slim
      command: [python3, -S, /shop/app.py, 127.0.0.1]
      volumeMounts: [{name: code, mountPath: /shop}]
      lifecycle: {preStop: {exec: {command: ["true"]}}}
    - name: db
      image: python:3-slim
      command: [python3, -S, /shop/db.py]
      volumeMounts: [{name: code, mountPath: /shop}]
      ports: [{containerPort: 6000}]
  volumes: [{name: code, configMap: {name: code}}]
---
apiVersion: v1
kind: ConfigMap
metadata: {name: code}
data:
  idle.sh: |
    trap 'exit 0' TERM
    echo ready
    sleep 600 & wait
  app.py: |
    """Connects to its database every 10 ms, and for 100 ms more after TERM. With --frail it quits on a refusal."""
    import os
    import signal
    import socket
    import sys
    import time

    signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGTERM])
    reached = False


    def use():
        global reached
        try:
            socket.create_connection((sys.argv[1], 6000), timeout=1).close()
            if not reached:
                print("ready", flush=True)
            reached = True
        except OSError:
            if reached and "--frail" in sys.argv:
                os._exit(1)


    while not signal.sigtimedwait([signal.SIGTERM], 0.01):
        use()
    print("draining", flush=True)
    for _ in range(10):
        time.sleep(0.01)
        use()
    os._exit(0)
  db.py: |
    """Accepts connections on port 6000, and leaves at once on TERM. With --linger it only stops listening."""
    import os
    import signal
    import socket
    import sys
    import time

    listener = socket.create_server(("", 6000), backlog=512)
    local = socket.socket(socket.AF_UNIX)
    local.bind("\0db")
    local.listen()


    def leave(*_):
        if "--linger" in sys.argv:
            listener.close()
            time.sleep(0.2)
        os._exit(0)


    signal.signal(signal.SIGTERM, leave)
    while True:
        listener.accept()[0].close()
