# Signs from crossplane/crossplane, crossplane-runtime and upjet.
apiVersion: unwedge.dev/v1
kind: Catalog
metadata: {name: crossplane}
spec:
  errors:
    - name: crossplane-creation-unknown
      phrases: [cannot determine creation result]
      providers: [crossplane]
      transient: false
      cause: The provider lost track of a request to create the resource, and has stopped so that it does not create a second one.
      move: Look in the cloud for a resource made at the time in the annotation crossplane.io/external-create-pending. If there is one, put its ID in crossplane.io/external-name. Only then remove the pending annotation.
      example: cannot determine creation result - remove the crossplane.io/external-create-pending annotation if it is safe to proceed

    - name: crossplane-provider-config-missing
      phrases: [ProviderConfig]
      pattern: 'ProviderConfig(\.[a-z0-9.-]+)? "[^"]*" not found|does not reference a ProviderConfig'
      providers: [crossplane]
      class: prerequisite-not-ready
      cause: The ProviderConfig that the resource uses does not exist.
      move: Create it in the API group that the error names, or correct spec.providerConfigRef. A namespaced resource needs a ClusterProviderConfig, or a ProviderConfig in its own namespace.
      example: 'connect failed: cannot get terraform setup: cannot get referenced ProviderConfig: ProviderConfig.azure.upbound.io "default" not found'

    - name: crossplane-credentials-missing
      phrases: [cannot get credentials secret, cannot extract from secret key when none specified]
      pattern: 'not found|none specified'
      providers: [crossplane]
      class: prerequisite-not-ready
      cause: The Secret with the provider's credentials does not exist, or the ProviderConfig names none.
      move: Compare the namespace, name and key in spec.credentials.secretRef of the ProviderConfig with the Secret.
      example: 'connect failed: cannot get terraform setup: cannot get credentials secret: Secret "aws-creds" not found'

    - name: crossplane-reference-awaited
      phrases: [referenced field was empty]
      providers: [crossplane]
      class: pending
      cause: A resource that this one refers to has not been created in the cloud yet.
      move: Find the resource behind the field that the message names, and read its Synced and Ready conditions.
      example: 'cannot resolve references: mg.Spec.ForProvider.VPCID: referenced field was empty (referenced resource may not yet be ready)'

    - name: crossplane-selector-matches-nothing
      phrases: [no resources matched selector]
      providers: [crossplane]
      class: prerequisite-not-ready
      cause: No resource matches one of this resource's selectors.
      move: Compare the selector of the field that the error names with the labels of the resource that it should find. With matchControllerRef, both must belong to the same composite.
      example: 'cannot resolve references: mg.Spec.ForProvider.SubnetGroupName: no resources matched selector'

    - name: crossplane-reference-missing
      phrases: [cannot get referenced resource]
      pattern: 'not found'
      providers: [crossplane]
      class: prerequisite-not-ready
      cause: A resource that this one refers to by name does not exist.
      move: Create it, or correct the reference of the field that the error names. A reference takes the object's name in Kubernetes, and not its name in the cloud.
      example: 'cannot resolve references: mg.Spec.ForProvider.VPCID: cannot get referenced resource: VPC.ec2.aws.upbound.io "main" not found'

    - name: crossplane-replacement-refused
      phrases: [requires replacing it, has lifecycle.prevent_destroy]
      providers: [crossplane]
      class: invalid
      transient: false
      cause: The spec changes a field that can only be set at creation, and Crossplane never replaces a resource by itself.
      move: Set the field that the error names back to its value in status.atProvider. To change it, create a new resource and move the data to it.
      example: 'update failed: async update failed: refuse to update the external resource because the following update requires replacing it: cannot change the value of the argument "location" from "westeurope" to "switzerlandnorth"'

    - name: crossplane-observed-resource-missing
      phrases: [external resource does not exist]
      providers: [crossplane]
      class: prerequisite-not-ready
      cause: The resource may only be observed, and the cloud has none of that name.
      move: Check the annotation crossplane.io/external-name, the region and the ProviderConfig's account. To have it created, allow that in spec.managementPolicies.
      example: 'observe failed: external resource does not exist'

    - name: crossplane-management-policies-refused
      phrases: ['`spec.managementPolicies` is set to']
      providers: [crossplane]
      class: invalid
      transient: false
      cause: The provider does not support the resource's management policies, or has that feature turned off.
      move: Set spec.managementPolicies to a combination that the provider supports, or start the provider with --enable-management-policies.
      example: '`spec.managementPolicies` is set to a value([Create]) which is not supported. Check docs for supported policies'

    - name: crossplane-in-use
      phrases: [This resource is in-use by]
      providers: [crossplane]
      class: in-use
      cause: A Usage protects the resource from deletion.
      move: Delete the resource that uses it first. Delete the Usage that the error names only if the protection is no longer wanted.
      example: This resource is in-use by 1 usage(s), including the *v1beta1.Usage "release-uses-cluster" by resource Release/app.

    - name: crossplane-composition-missing
      phrases: [no compatible Compositions found, no compatible CompositionRevisions found, cannot get Composition]
      pattern: 'no compatible Composition|cannot get Composition(Revision)?: .*not found'
      providers: [crossplane]
      class: prerequisite-not-ready
      cause: No Composition, or no revision of one, matches the composite.
      move: Compare the composite's compositionRef, compositionSelector and revision selector with the Compositions that are installed, and their spec.compositeTypeRef with its kind and version.
      example: 'cannot select Composition: no compatible Compositions found'

    - name: crossplane-composition-incompatible
      phrases: [referenced composition is not compatible with this composite resource]
      providers: [crossplane]
      class: invalid
      transient: false
      cause: The Composition that the composite names is for another kind or version.
      move: Name a Composition whose spec.compositeTypeRef has the composite's kind and its referenceable version.
      example: 'cannot configure composite resource: referenced composition is not compatible with this composite resource'

    - name: crossplane-function-missing
      phrases: [cannot find an active FunctionRevision, has an empty status.endpoint]
      providers: [crossplane]
      class: prerequisite-not-ready
      cause: A function of the Composition's pipeline is not installed, or has not started.
      move: Compare functionRef.name of the step with kubectl get functions, and read that Function's Installed and Healthy conditions.
      example: 'cannot compose resources: cannot run Composition pipeline step "render": cannot get gRPC client connection for Function "function-kcl": cannot find an active FunctionRevision (a FunctionRevision with spec.desiredState: Active)'

    - name: crossplane-kind-not-served
      phrases: [no matches for kind]
      providers: [crossplane]
      class: prerequisite-not-ready
      cause: The Composition makes a kind of resource that the cluster does not serve.
      move: Install the provider of that kind and see that it is healthy. On Crossplane 2, see also that a ManagedResourceActivationPolicy activates the kind.
      example: 'cannot compose resources: cannot apply composed resource "bucket": no matches for kind "Bucket" in version "s3.aws.m.upbound.io/v1beta1"'

    - name: crossplane-informer-not-synced
      phrases: [Informer to sync]
      providers: [crossplane]
      class: denied
      cause: Crossplane cannot list a kind that the composite is made of, most often because it has no right to.
      move: Look for the refused kind in Crossplane's log, and allow it in a ClusterRole with the label rbac.crossplane.io/aggregate-to-crossplane=true.
      example: 'cannot compose resources: cannot get existing composed resources: cannot get composed resource: Timeout: failed waiting for *unstructured.Unstructured Informer to sync'

    - name: crossplane-scope-mismatch
      phrases: [cannot apply cluster scoped composed resource]
      providers: [crossplane]
      class: invalid
      transient: false
      cause: The composite is in a namespace, and its Composition makes a cluster-scoped resource.
      move: Use the namespaced kind in the Composition. For a managed resource, that is the one with .m. in its API group.
      example: 'cannot compose resources: cannot apply cluster scoped composed resource "bucket" (a Bucket named logs) for a namespaced composite resource.'

    - name: crossplane-composed-invalid
      phrases: [cannot apply composed resource]
      pattern: 'is invalid|has an invalid name|field not declared in schema'
      providers: [crossplane]
      class: invalid
      cause: The API server refuses a resource that the Composition makes.
      move: Correct the field that the error names in the Composition, or the composite's value that it comes from. crossplane render shows what the Composition makes.
      example: 'cannot compose resources: cannot apply composed resource "bucket" because it has an invalid name "My_Bucket". Must be a valid RFC 1123 subdomain name.'

    - name: crossplane-composed-unsynced
      phrases: ['Unsynced resources:']
      providers: [crossplane]
      cause: Crossplane could not apply some of the resources that the Composition makes.
      move: Read the composite's Warning Events, which have the error for each. Those of a cluster-scoped composite are in the namespace default.
      example: 'Unsynced resources: bucket, policy'

    - name: crossplane-composed-awaited
      phrases: ['Unready resources:']
      providers: [crossplane]
      class: pending
      cause: Some of the composite's resources have not become ready.
      move: Read the conditions of those resources. If they are ready, the Composition does not say so, and needs a readiness check or function-auto-ready.
      example: 'Unready resources: account, container, and rg'

    - name: crossplane-composite-awaited
      phrases: [claim is waiting for composite resource]
      providers: [crossplane]
      class: pending
      cause: The claim's composite has not become ready.
      move: Read the Synced and Ready conditions of the composite in spec.resourceRef.
      example: Claim is waiting for composite resource to become Ready

    - name: crossplane-claim-unbound
      phrases: [that is not bound to this claim]
      providers: [crossplane]
      class: invalid
      transient: false
      cause: The claim names a composite that belongs to another claim.
      move: If the claim was copied from another, remove its spec.resourceRef, so that it gets a composite of its own.
      example: 'refusing to operate on composite resource "db-x7k2p" that is not bound to this claim: bound to claim "db"'
