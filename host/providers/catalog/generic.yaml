# Words that mean the same whoever writes them. They come last, so that a vendor's own entry wins.
apiVersion: unwedge.dev/v1
kind: Catalog
metadata: {name: generic}
spec:
  errors:
    - name: throttled
      phrases:
        - RateLimitExceeded
        - rate_limit_exceeded
        - throttling
        - TooManyRequests
        - Too Many Requests
        - rate limit exceeded
      class: throttled
      transient: true
      cause: The provider is limiting the rate of API requests.
      move: Find what else calls the API with this account, such as a controller in a retry loop, and slow it down. The limit lifts by itself.
      example: 'failed to create instance: 429 Too Many Requests'

    - name: quota
      phrases: [quota, resource_limit_exceeded]
      pattern: '(^|[^a-z0-9/.])quotas?([^a-z0-9/.]|\.\s|\.?$)|exceed|reach|insufficient|overquota|quota(limit|abnormal|error)'
      class: quota
      transient: true
      cause: The account has used up a quota.
      move: Raise the quota that the error names with the provider, or delete unused resources that count against it.
      example: 'failed to create instance: quota exceeded'

    - name: addresses-exhausted
      phrases: [no IP addresses available, no available IP addresses, no free IP addresses, PoolExhausted]
      class: quota
      transient: true
      cause: The network or address pool has no free IP address left.
      move: Release addresses that deleted machines still hold, or enlarge the subnet or the address pool.
      example: 'failed to allocate address: no IP addresses available in pool nodes'

    - name: credentials-refused
      phrases: [invalid credentials, invalid_client, invalid_grant]
      class: denied
      transient: false
      cause: The provider does not accept the controller's credentials.
      move: Check whether the key, token or password has expired or been revoked, and put a valid one in the controller's Secret.
      example: 'failed to create instance: rejected due to invalid credentials'

    - name: not-offered
      phrases: [does not exist in zone, unsupported location, InvalidInstanceType]
      class: not-offered
      transient: false
      cause: The provider does not offer this type in this place.
      move: Choose a type and a zone or location that the provider lists together, in the machine template.
      example: 'InvalidInstanceType: The following supplied instance types do not exist: [m9.large]'

    - name: sold-out
      phrases:
        - InsufficientCapacity
        - insufficient capacity
        - overconstrained
        - AllocationFailed
        - resource_unavailable
        - out of host capacity
      class: sold-out
      transient: true
      cause: The provider has no capacity for this machine type in this place just now.
      move: Allow other machine types or zones in the pool, or wait for capacity.
      example: 'failed to create instance: insufficient capacity'

    - name: access-denied
      phrases: [AccessDenied, AuthorizationFailed, '401 Unauthorized', '403 Forbidden']
      class: denied
      transient: true
      cause: The API refuses the controller's credentials, or they lack a right.
      move: Check that the controller's credentials are current, and that they allow the call that the error names.
      example: 'failed to list instances: 403 Forbidden'

    - name: certificate-expired
      phrases: [certificate has expired or is not yet valid]
      class: unreachable
      transient: true
      cause: The endpoint's certificate has expired, or a clock is wrong.
      move: Compare the times in the error with the real time. Renew the certificate if it has expired; otherwise correct the clock.
      example: 'Get "https://10.0.0.10:6443/healthz": tls: failed to verify certificate: x509: certificate has expired or is not yet valid'

    - name: certificate-untrusted
      phrases: ['x509: certificate', 'x509: cannot validate certificate']
      class: unreachable
      transient: true
      cause: The controller does not trust the endpoint's certificate, or the certificate is for another name.
      move: Give the controller the CA that signed the certificate, and check that the certificate lists the host name or address that the controller calls.
      example: 'Post "https://cloud.example.com:5000/v3/auth/tokens": tls: failed to verify certificate: x509: certificate signed by unknown authority'

    - name: name-unresolved
      phrases: [no such host, server misbehaving]
      class: unreachable
      transient: true
      cause: The endpoint's host name does not resolve, which is normal for a few minutes after a load balancer is made.
      move: Check the host name in the error for a typing mistake, and that the DNS which the controller's pod uses has a record for it.
      example: 'Get "https://api.prod.example.com:6443/": dial tcp: lookup api.prod.example.com on 10.96.0.10:53: no such host'

    - name: endpoint-unreachable
      phrases:
        - connection refused
        - i/o timeout
        - no route to host
        - network is unreachable
        - TLS handshake timeout
        - Client.Timeout exceeded
      class: unreachable
      transient: true
      cause: The controller gets no answer from an endpoint that it needs.
      move: Check that the address in the error is right and that its server is up, then the routes, firewall rules and proxy settings between the controller's pod and it.
      example: 'Get "https://10.0.0.10:6443/?timeout=10s": dial tcp 10.0.0.10:6443: i/o timeout'

    - name: server-error
      phrases:
        - Internal Server Error
        - Service Unavailable
        - ServiceUnavailable
        - Bad Gateway
        - Gateway Timeout
        - 'googleapi: Error 50'
      class: other
      transient: true
      cause: The API that the controller calls has failed on its own side.
      move: Check the provider's status page. The controller retries by itself; if the error stays, give the request ID to the provider's support.
      example: 'failed to create instance: 503 Service Unavailable'

    - name: reference-missing
      phrases:
        - ImageNotFound
        - SSHKeyNotFound
        - ServerTypeNotFound
        - no flavors were found
        - unable to find template by name
      class: invalid
      transient: true
      cause: The provider cannot find the image, template, machine type or SSH key that the machine names.
      move: Compare the name in the machine template with what the provider lists for this account and region.
      example: 'ImageNotFound: ubuntu-2404-k8s'

    - name: admission-denied
      phrases: [denied the request]
      pattern: 'admission webhook|ValidatingAdmissionPolicy'
      class: invalid
      transient: true
      cause: An admission webhook refuses an object that the controller has to write.
      move: Correct what the webhook's message names in the template that the object is made from, or exempt the controller from that policy.
      example: 'admission webhook "validate.kyverno.svc-fail" denied the request: label team is required'

    - name: spec-refused
      phrases: [InvalidConfiguration, InvalidParameter]
      class: invalid
      transient: false
      cause: The provider refuses a value in the machine's specification.
      move: Correct the value that the error names in the machine template, then replace the machines that were made from the old one.
      example: "InvalidParameterValue: Invalid value 'gp9' for volumeType."
