# Dask's settings for every deployment. The image carries this file, and slurm.py reads it.
distributed:
  admin:
    tick:
      # By default every server wakes 50 times a second, which costs more than all scheduling.
      interval: 500ms
  comm:
    # Whoever can connect can run code, so every peer must show a certificate.
    require-encryption: true
    default-scheme: tls
    tls:
      ca-file: /etc/nbdask/tls/ca.crt
      scheduler: &identity
        cert: /etc/nbdask/tls/tls.crt
        key: /etc/nbdask/tls/tls.key
      worker: *identity
      client: *identity
    timeouts:
      # How long a machine that vanishes without a word goes unnoticed.
      tcp: 10m
  scheduler:
    # With a newer OpenSSL, one dead peer would otherwise break the connections to the others.
    preload: [nbdask.execution.tls]
    # LAPACK can hold the GIL for many minutes, and a worker that does is silent but healthy.
    worker-ttl: null
    # nbdask retries a dead worker's tasks itself, one at a time, to find the graph at fault.
    allowed-failures: 0
    # The HTTP servers ask for no certificate and cannot be turned off, so they serve nothing.
    http:
      routes: []
  nanny:
    preload: [nbdask.execution.tls]
  worker:
    preload: [nbdask.execution.tls]
    http:
      routes: []
    # Tasks leave nothing to spill, so a worker that paused would never resume.
    memory:
      target: false
      spill: false
      pause: false
    profile:
      enabled: false
