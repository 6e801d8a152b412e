#!/bin/sh
cd "$(dirname "$0")" && sh count.sh | sh top.sh 10
