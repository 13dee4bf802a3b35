#!/bin/sh
# Fails, with cloud-init's own account, unless every module succeeded.
set -eu
cloud-init status --wait --long
