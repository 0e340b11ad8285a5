#!/bin/sh
# Make ca.crt, tls.crt and tls.key in a new folder, for the members of one cluster, for a year.
set -eu

folder=${1:?usage: make-certificates.sh NEW_FOLDER}
mkdir -m 700 -- "$folder"
cd -- "$folder"

# Strict verification, which is the default in Python, asks for all of these.
cat >extensions <<END
[ca]
basicConstraints = critical, CA:TRUE
keyUsage = critical, keyCertSign
subjectKeyIdentifier = hash
[tls]
basicConstraints = critical, CA:FALSE
extendedKeyUsage = serverAuth, clientAuth
authorityKeyIdentifier = keyid
END

# In two steps, since `req` cannot sign for another in OpenSSL 1.1, which many clusters still have.
certify() {
    name=$1
    shift
    {
        openssl req -new -nodes -newkey ec -pkeyopt ec_paramgen_curve:P-256 \
            -subj "/CN=nbdask-$name" -keyout "$name.key" -out request &&
            openssl x509 -req -in request -days 365 -extfile extensions -extensions "$name" \
                -out "$name.crt" "$@"
    } 2>log || { cat log >&2; exit 1; }
}

certify ca -signkey ca.key
certify tls -CA ca.crt -CAkey ca.key -set_serial 1

# Without the authority's key, no other certificate can ever be admitted.
rm ca.key extensions request log
# The folder keeps other users out. A container, whose user differs, is given the files alone.
chmod 444 ca.crt tls.crt tls.key
