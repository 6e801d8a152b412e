#!/bin/sh
tr -cs '[:alnum:]' '\n' | grep .
