// A small operator that gives each Ingress of class "tailscale" a proxy. It is a model of the real Tailscale
// operator's Ingress controller, and an ordinary controller-runtime program: it knows nothing of Relist.
package main

import (
	"flag"
	"os"

	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/healthz"
	"sigs.k8s.io/controller-runtime/pkg/log/zap"
	metricsserver "sigs.k8s.io/controller-runtime/pkg/metrics/server"

	"example.com/go-operator/proxy"
)

var (
	metricsAddress = flag.String("metrics-bind-address", "0", "Where to serve metrics, or 0 for nowhere.")
	probeAddress   = flag.String("health-probe-bind-address", "0", "Where to serve health probes, or 0 for nowhere.")
	leaderElect    = flag.Bool("leader-elect", false, "Wait for a Lease before reconciling.")
	earlyReturn    = flag.Bool("early-return", false, "Make the Service handler give up at an Ingress of another class.")
)

func main() {
	flag.Parse()
	ctrl.SetLogger(zap.New())
	if err := run(); err != nil {
		ctrl.Log.Error(err, "the operator stopped")
		os.Exit(1)
	}
}

func run() error {
	manager, err := ctrl.NewManager(ctrl.GetConfigOrDie(), ctrl.Options{
		Metrics:                 metricsserver.Options{BindAddress: *metricsAddress},
		HealthProbeBindAddress:  *probeAddress,
		LeaderElection:          *leaderElect,
		LeaderElectionID:        "go-operator.example.com",
		LeaderElectionNamespace: proxy.Namespace,
	})
	if err != nil {
		return err
	}
	reconciler := &proxy.Reconciler{Client: manager.GetClient(), Live: manager.GetAPIReader(), EarlyReturn: *earlyReturn}
	if err := reconciler.SetupWithManager(manager); err != nil {
		return err
	}
	if err := manager.AddHealthzCheck("ping", healthz.Ping); err != nil {
		return err
	}
	return manager.Start(ctrl.SetupSignalHandler())
}
