package servers

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/credentials"
	"github.com/aws/aws-sdk-go-v2/service/s3"
)

var (
	seaweedPrograms = software{"seaweedfs", []string{"seaweedfs=4.18"}, fromCondaForge}
	motoPackages    = software{"moto", []string{"moto==5.2.7", "flask==3.1.2", "flask-cors==6.0.1"}, fromPyPI}
)

// Region is the one that the stand-ins for AWS are in.
const Region = "us-east-1"

// URL is the endpoint of a server that speaks HTTP.
func (s *Server) URL() string { return "http://" + s.Addr }

// AWSConfig is for a client of a stand-in for AWS. It goes around the Proxy, and takes nothing from the environment.
func (s *Server) AWSConfig() aws.Config {
	return aws.Config{
		Region: Region, BaseEndpoint: aws.String("http://" + s.DirectAddr), HTTPClient: &http.Client{Transport: &http.Transport{}},
		Credentials: credentials.NewStaticCredentialsProvider(User, Password, ""), RetryMaxAttempts: 1,
	}
}

// withoutAWS is the environment less all that could lead a server to AWS or to credentials for it.
func withoutAWS() (environment []string) {
	for _, variable := range os.Environ() {
		if !strings.HasPrefix(variable, "AWS_") {
			environment = append(environment, variable)
		}
	}
	return append(environment, "AWS_EC2_METADATA_DISABLED=true", "AWS_CONFIG_FILE="+os.DevNull, "AWS_SHARED_CREDENTIALS_FILE="+os.DevNull)
}

// S3 is SeaweedFS, with the empty bucket Database. The access key is User, and its secret is Password.
type S3 struct {
	Server
	// TLSAddr serves the same with TLS.
	TLSAddr string
	Client  *s3.Client
}

// StartS3 starts an empty SeaweedFS.
func StartS3(options Options) (*S3, error) {
	dir, err := seaweedPrograms.install()
	if err != nil {
		return nil, err
	}
	s := &S3{TLSAddr: freeAddress()}
	return s, s.open(options, func() error { return s.launch(filepath.Join(dir, "bin", "weed")) })
}

func (s *S3) launch(program string) error {
	users := fmt.Sprintf(`{"identities": [{"name": %[1]q, "credentials": [{"accessKey": %[1]q, "secretKey": %q}], "actions": ["Admin"]}]}`, User, Password)
	if err := os.WriteFile(s.path("users.json"), []byte(users), 0o600); err != nil {
		return err
	}
	args := []string{
		"-logtostderr", "server", "-dir=.", "-ip=" + loopback, "-master.telemetry=false", "-master.raftHashicorp", "-master.electionTimeout=300ms", "-master.heartbeatInterval=100ms",
		"-master.volumeSizeLimitMB=1024", "-volume.max=1000", "-volume.minFreeSpace=200MiB", "-filer", "-filer.localSocket=filer.sock",
		"-s3", "-s3.config=users.json", "-s3.localSocket=s3.sock", "-s3.port.iceberg=0", "-s3.port=" + portOf(s.DirectAddr), "-s3.port.https=" + portOf(s.TLSAddr),
		"-s3.cert.file=" + s.Certificates.Server.Certificate, "-s3.key.file=" + s.Certificates.Server.Key,
	}
	for _, part := range []string{"master", "volume", "filer", "s3"} {
		port := portOf(freeAddress())
		args, s.litter = append(args, "-"+part+".port.grpc="+port), append(s.litter, "/tmp/seaweedfs-"+part+"-grpc-"+port+".sock")
		if part != "s3" {
			args = append(args, "-"+part+".port="+portOf(freeAddress()))
		}
	}
	s.processes = []*process{{
		command: func() *exec.Cmd {
			cmd := exec.Command(program, args...)
			cmd.Env = append(withoutAWS(), "WEED_MASTER_VOLUME_GROWTH_COPY_1=1")
			return cmd
		},
		logFile: s.path("seaweedfs.log"), readyLine: "Start Seaweed S3 API Server",
	}}
	// Under load, SeaweedFS has answered the first write to a new bucket with status 500.
	s.Client, s.awaitUsable = s3.NewFromConfig(s.AWSConfig(), func(o *s3.Options) { o.RetryMaxAttempts = 4 }), s.awaitWritable
	if err := s.Restart(); err != nil {
		return err
	}
	return s.MakeBucket(Database)
}

// awaitWritable waits for the server that holds the data, which joins after the others.
func (s *S3) awaitWritable() (err error) {
	const bucket = "probe"
	for start := time.Now(); time.Since(start) < startLimit; time.Sleep(50 * time.Millisecond) {
		_ = s.MakeBucket(bucket)
		if err = s.Put(bucket, "probe", strings.NewReader(strings.Repeat("x", 4096))); err == nil {
			break
		}
	}
	return err
}

// MakeBucket makes an empty bucket.
func (s *S3) MakeBucket(name string) error {
	_, err := s.Client.CreateBucket(context.Background(), &s3.CreateBucketInput{Bucket: &name})
	return err
}

// Put writes an object.
func (s *S3) Put(bucket, key string, content io.ReadSeeker) error {
	_, err := s.Client.PutObject(context.Background(), &s3.PutObjectInput{Bucket: &bucket, Key: &key, Body: content})
	return err
}

// Objects reads all of a bucket, by key.
func (s *S3) Objects(bucket string) (map[string]string, error) {
	objects := map[string]string{}
	for pages := s3.NewListObjectsV2Paginator(s.Client, &s3.ListObjectsV2Input{Bucket: &bucket}); pages.HasMorePages(); {
		page, err := pages.NextPage(context.Background())
		if err != nil {
			return nil, err
		}
		for _, listed := range page.Contents {
			object, err := s.Client.GetObject(context.Background(), &s3.GetObjectInput{Bucket: &bucket, Key: listed.Key})
			if err != nil {
				return nil, err
			}
			content, err := io.ReadAll(object.Body)
			if object.Body.Close(); err != nil {
				return nil, err
			}
			objects[*listed.Key] = string(content)
		}
	}
	return objects, nil
}

// motoMain has deletions take their queue's lock. Moto does not, so that of two at once, one can undo the other.
const motoMain = `
from moto.server import main
from moto.sqs.models import Queue

unlocked = Queue.delete_message

def locked(queue, receipt):
    with queue._messages_lock:
        unlocked(queue, receipt)

Queue.delete_message = locked
main()
`

// StartMoto starts an imitation of SNS, SQS and STS. It checks no signature, and keeps its data in memory.
func StartMoto(options Options) (*Server, error) {
	dir, err := motoPackages.install()
	if err != nil {
		return nil, err
	}
	s := &Server{}
	return s, s.open(options, func() error {
		s.processes = []*process{{
			command: func() *exec.Cmd {
				cmd := exec.Command("python3", "-c", motoMain, "--host", loopback, "--port", portOf(s.DirectAddr))
				cmd.Env = append(withoutAWS(), "PYTHONPATH="+dir)
				return cmd
			},
			logFile: s.path("moto.log"), readyLine: "Running on",
		}}
		return s.Restart()
	})
}
