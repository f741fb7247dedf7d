"""berth beside kube-scheduler. See __main__.py."""
