# Written in the form of `kubectl get pods,deployments,replicasets -o yaml --show-managed-fields`.
apiVersion: v1
items:
- apiVersion: v1
  kind: Pod
  metadata:
    annotations:
      linkerd.io/inject: enabled
    creationTimestamp: "2026-01-01T00:00:00Z"
    generateName: shop-6d5f-
    managedFields:
    - apiVersion: v1
      fieldsType: FieldsV1
      fieldsV1:
        f:spec:
          f:containers:
            k:{"name":"app"}:
              .: {}
      manager: kube-controller-manager
      operation: Update
    name: shop-6d5f-aaaaa
    namespace: default
    ownerReferences: &owners
    - apiVersion: apps/v1
      blockOwnerDeletion: true
      controller: true
      kind: ReplicaSet
      name: shop-6d5f
      uid: uid-2
    resourceVersion: "812"
    uid: uid-3
  spec: &pod
    containers:
    - image: shop:1
      imagePullPolicy: IfNotPresent
      name: app
      ports:
      - containerPort: 8080
        protocol: TCP
      readinessProbe:
        failureThreshold: 3
        httpGet:
          path: /ready
          port: 8080
          scheme: HTTP
        periodSeconds: 10
        successThreshold: 1
        timeoutSeconds: 1
      resources: {}
      terminationMessagePath: /dev/termination-log
      terminationMessagePolicy: File
      volumeMounts:
      - mountPath: /var/run/secrets/kubernetes.io/serviceaccount
        name: kube-api-access-x7k2p
        readOnly: true
        recursiveReadOnly: Disabled
    dnsPolicy: ClusterFirst
    enableServiceLinks: true
    nodeName: node-1
    preemptionPolicy: PreemptLowerPriority
    priority: 0
    restartPolicy: Always
    schedulerName: default-scheduler
    securityContext: {}
    serviceAccount: default
    serviceAccountName: default
    terminationGracePeriodSeconds: 30
    tolerations:
    - effect: NoExecute
      key: node.kubernetes.io/not-ready
      operator: Exists
      tolerationSeconds: 300
    volumes:
    - name: kube-api-access-x7k2p
      projected:
        defaultMode: 420
        sources:
        - serviceAccountToken:
            expirationSeconds: 3607
            path: token
        - configMap:
            items:
            - key: ca.crt
              path: ca.crt
            name: kube-root-ca.crt
        - downwardAPI:
            items:
            - fieldRef:
                apiVersion: v1
                fieldPath: metadata.namespace
              path: namespace
  status:
    containerStatuses:
    - name: app
      ready: true
      state:
        running:
          startedAt: "2026-01-01T00:00:01Z"
    phase: Running
    podIP: 10.244.0.7
- apiVersion: v1
  kind: Pod
  metadata:
    name: shop-6d5f-bbbbb
    namespace: default
    ownerReferences: *owners
    uid: uid-4
  spec: *pod
- apiVersion: apps/v1
  kind: Deployment
  metadata:
    annotations:
      deployment.kubernetes.io/revision: "1"
      kubectl.kubernetes.io/last-applied-configuration: |
        {"apiVersion":"apps/v1","kind":"Deployment","metadata":{"annotations":{}}}
    generation: 1
    name: shop
    namespace: default
    uid: uid-1
  spec:
    progressDeadlineSeconds: 600
    replicas: 2
    revisionHistoryLimit: 10
    strategy:
      rollingUpdate:
        maxSurge: 25%
        maxUnavailable: 25%
      type: RollingUpdate
    template: &template
      metadata:
        creationTimestamp: null
      spec:
        containers:
        - image: shop:1
          name: app
          resources: {}
        dnsPolicy: ClusterFirst
        restartPolicy: Always
        schedulerName: default-scheduler
        securityContext: {}
        terminationGracePeriodSeconds: 30
  status:
    availableReplicas: 2
- apiVersion: apps/v1
  kind: ReplicaSet
  metadata:
    name: shop-6d5f
    namespace: default
    ownerReferences:
    - controller: true
      kind: Deployment
      name: shop
    uid: uid-2
  spec:
    template: *template
kind: List
metadata:
  resourceVersion: ""
