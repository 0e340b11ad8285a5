# One image for scheduler, workers and job. From the top of the repository:
#   docker build -f deploy/Dockerfile -t nbdask:0.2.0.dev0 .
FROM python:3.14-slim AS build

WORKDIR /src
COPY . .
RUN python -m venv /opt/nbdask \
    && /opt/nbdask/bin/pip install --no-cache-dir --only-binary :all: \
        --constraint constraints.txt ".[s3]"

FROM python:3.14-slim

ENV PATH=/opt/nbdask/bin:$PATH \
    PYTHONUNBUFFERED=1
COPY --from=build /opt/nbdask /opt/nbdask
COPY jobs deploy/warm_up.py /opt/nbdask/jobs/

# The kernels are kept beside their sources, where any user can load them and none can change them.
RUN python /opt/nbdask/jobs/warm_up.py \
    && useradd --uid 10001 --create-home nbdask \
    && install -d -o nbdask -g nbdask /data

# This comes after the warm-up, whose local cluster has no certificates.
COPY deploy/dask.yaml /etc/dask/nbdask.yaml
USER 10001:10001
WORKDIR /data
CMD ["nbdask", "--help"]
