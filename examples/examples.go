// Package examples holds the example flows, for the canvas to offer.
package examples

import "embed"

// Files has a folder for each example that the standard binary can run on one node.
//
//go:embed move-files sales http-api versioned-template whole-batches csv-to-mongo http-to-mongo kafka-bridge api-to-mysql attributes-to-hdfs sftp-to-s3-and-hdfs
var Files embed.FS

// Names lists the folders, with those that need no server first.
var Names = []string{"move-files", "sales", "http-api", "versioned-template", "whole-batches", "csv-to-mongo", "http-to-mongo", "kafka-bridge", "api-to-mysql", "attributes-to-hdfs", "sftp-to-s3-and-hdfs"}
