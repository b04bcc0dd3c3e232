#!/bin/bash
# Joins its standard streams to a port on loopback. QEMU runs it for each of a guest's connections to the API server.
exec 2>/dev/null 3<>"/dev/tcp/127.0.0.1/$1" || exit
cat <&3 &
cat <&0 >&3 &
wait -n
kill $(jobs -p)
