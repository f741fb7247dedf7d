"""Benchmarks of berth beside kube-scheduler: `make bench`."""
