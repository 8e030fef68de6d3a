package aws

import (
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws/retry"
	"github.com/aws/smithy-go"
	smithyhttp "github.com/aws/smithy-go/transport/http"

	"penstock/component"
)

// refusal is a server's answer to a request that it did not carry out.
type refusal struct {
	status        int
	code, message string
}

func (r *refusal) Error() string {
	if r.message == "" || r.message == r.code {
		return r.code
	}
	return r.code + ": " + r.message
}

// refusalIn returns the zero value if err has none.
func refusalIn(err error) refusal {
	r := &refusal{}
	errors.As(err, &r)
	return *r
}

// firstLine leaves out the request that a server may quote when a signature is wrong, since that has the session's token.
func firstLine(message string) string {
	line, _, _ := strings.Cut(strings.TrimSpace(message), "\n")
	return line
}

// brief shows the firstLine of an error.
type brief struct{ error }

func (b brief) Error() string { return firstLine(b.error.Error()) }
func (b brief) Unwrap() error { return b.error }

// The codes that say nothing of the FlowFile in hand.
var (
	credentialCodes = []string{
		"InvalidAccessKeyId", "SignatureDoesNotMatch", "ExpiredToken", "ExpiredTokenException", "InvalidToken", "TokenRefreshRequired", "InvalidClientTokenId",
		"UnrecognizedClientException", "MissingAuthenticationToken", "IncompleteSignature", "InvalidSecurity", "RequestTimeTooSkewed", "RequestExpired",
		"InvalidSignatureException",
	}
	passingCodes = []string{"RequestTimeout", "BadDigest", "IncompleteBody", "NoSuchUpload", "OperationAborted", "ConditionalRequestConflict", "Throttled", "KmsThrottled", "KMSThrottling", "OverLimit"}
	// placeCodes are the FlowFile's own only if it chose the bucket, queue or topic.
	placeCodes = []string{"NoSuchBucket", "PermanentRedirect", "AuthorizationHeaderMalformed", "QueueDoesNotExist", "AWS.SimpleQueueService.NonExistentQueue", "NoSuchTopic"}
)

func isPassing(code string) bool {
	_, throttled := retry.DefaultThrottleErrorCodes[code]
	return throttled || slices.Contains(passingCodes, code)
}

// explain says what was being done, and marks an outage. Fixed says that the bucket, queue or topic is the same for all FlowFiles.
func (c *connection) explain(doing string, fixed bool, err error) error {
	if err == nil {
		return nil
	}
	var answer smithy.APIError
	var response *smithyhttp.ResponseError
	var operation *smithy.OperationError
	switch {
	case errors.As(err, new(smithy.InvalidParamsError)) || errors.As(err, new(*smithy.SerializationError)):
		return fmt.Errorf("%s: %w", doing, err)
	case errors.As(err, &operation) && errors.As(operation.Err, new(*smithy.OperationError)),
		!errors.As(err, &answer), !errors.As(err, &response):
		// There was no answer, or only one to the request for credentials.
		return component.Outage(fmt.Errorf("%s: %w", doing, brief{err}))
	}
	r := &refusal{response.HTTPStatusCode(), answer.ErrorCode(), firstLine(answer.ErrorMessage())}
	if r.code == "NotFound" && operation != nil && operation.ServiceID == "SNS" {
		r.code = "NoSuchTopic"
	}
	var hint string
	outage := isPassing(r.code)
	switch region := response.Response.Header.Get("X-Amz-Bucket-Region"); {
	case c.Credentials == nil && r.status == http.StatusForbidden:
		hint, outage = "; no credentials are set", fixed
	case slices.Contains(credentialCodes, r.code) || r.status == http.StatusUnauthorized:
		hint, outage = "; check the credentials and this machine's clock", true
	case region != "" && region != c.Region && r.status <= http.StatusBadRequest:
		hint, outage = "; set region to "+region, fixed
	case slices.Contains(placeCodes, r.code):
		hint, outage = "; check its name, and that its region is "+c.Region, fixed
	case r.status == http.StatusNotImplemented:
	case r.status >= 500 || r.status < 400 || r.status == http.StatusTooManyRequests || r.status == http.StatusRequestTimeout:
		outage = true
	}
	r.message = strings.TrimSuffix(r.message, ".")
	if err = fmt.Errorf("%s: %w%s", doing, r, hint); outage {
		return component.Outage(err)
	}
	return err
}
