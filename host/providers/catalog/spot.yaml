# Signs from what the Rackspace Spot adapter finds when it compares a pool with its ServerClass.
apiVersion: unwedge.dev/v1
kind: Catalog
metadata: {name: spot}
spec:
  errors:
    - name: spot-class-in-other-region
      phrases: [is a class of]
      providers: [rackspace-spot]
      class: not-offered
      transient: false
      cause: The pool's server class belongs to another region than its cloudspace.
      move: Create the pool anew with a spec.serverClass whose spec.region is that of the cloudspace.
      example: gp.vs1.large-dfw is a class of us-central-dfw-1, and not of us-east-iad-1.

    - name: spot-bid-below-minimum
      phrases: [is below the least for]
      providers: [rackspace-spot]
      class: invalid
      transient: false
      cause: The pool bids less than the minimum for its server class.
      move: Raise the pool's spec.bidPrice to at least the ServerClass's spec.minBidPricePerHour, and above its market price.
      example: Its bid of 0.001 is below the least for gp.vs1.large-dfw, 0.01.

    - name: spot-class-sold-out
      phrases: [is marked unavailable, has no server available]
      providers: [rackspace-spot]
      class: sold-out
      transient: true
      cause: Rackspace Spot has no server of the pool's class to give just now.
      move: Add a pool with another spec.serverClass of the same region whose status.available is above zero, or wait for stock.
      example: gp.vs1.large-dfw has no server available.
