current-context: c
contexts:
- {name: c, context: {cluster: k, user: plugin, namespace: shop}}
clusters:
- name: k
  cluster:
    server: https://127.0.0.1:6443
    certificate-authority-data: a2V5
    tls-server-name: localhost
    proxy-url: socks5://127.0.0.1:1080
    extensions: [{name: client.authentication.k8s.io/exec, extension: {a: 1}}]
users:
- {name: files, user: {token: t, tokenFile: t, client-certificate: a.crt, client-key: a.key}}
- name: plugin
  user:
    as: a
    as-groups: [g]
    as-user-extra: {a/b: [c]}
    exec:
      apiVersion: client.authentication.k8s.io/v1
      command: ./login
      args: [token]
      env: [{name: A, value: b}]
      interactiveMode: Never
      provideClusterInfo: true
