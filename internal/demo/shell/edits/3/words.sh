#!/bin/sh
tr -s ' ' '\n' | grep .
