# A cluster on one machine, with mutual TLS and no published port. See docs/deployment.md.
name: nbdask

x-member: &member
  image: nbdask:0.2.0.dev0
  pull_policy: never
  init: true
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  secrets:
    - {source: authority, target: /etc/nbdask/tls/ca.crt}
    - {source: certificate, target: /etc/nbdask/tls/tls.crt}
    - {source: key, target: /etc/nbdask/tls/tls.key}

services:
  scheduler:
    <<: *member
    restart: unless-stopped
    command: [dask, scheduler, --protocol=tls, --no-dashboard, "--dashboard-address=127.0.0.1:0"]

  worker:
    <<: *member
    restart: unless-stopped
    depends_on: [scheduler]
    deploy:
      replicas: 2
    command:
      - dask
      - worker
      - tls://scheduler:8786
      - --nthreads=1
      - --memory-limit=4GiB
      - --no-dashboard
      - --dashboard-address=127.0.0.1:0
    volumes:
      - ${NBDASK_DATA:?set it to the folder of your networks}:/data:ro

  job:
    <<: *member
    profiles: [job]
    entrypoint: [python, /opt/nbdask/jobs/compare_corpus.py, "--scheduler=tls://scheduler:8786"]
    volumes:
      - ${NBDASK_DATA:?set it to the folder of your networks}:/data

secrets:
  authority: {file: tls/ca.crt}
  certificate: {file: tls/tls.crt}
  key: {file: tls/tls.key}
