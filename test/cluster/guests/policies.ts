import type {
  V1LabelSelector,
  V1NetworkPolicy,
  V1NetworkPolicyPeer,
  V1NetworkPolicyPort,
  V1Pod,
} from '@kubernetes/client-node';

/** A stand-in for a network plugin's controller: it turns any NetworkPolicies into nftables rules. */

function selects(
  { matchLabels = {}, matchExpressions = [] }: V1LabelSelector = {},
  labels: Record<string, string> = {},
) {
  const unknown = matchExpressions.find(({ operator }) => operator !== 'In');
  if (unknown) throw new Error(`The stand-in lacks the operator ${unknown.operator}`);
  return (
    Object.entries(matchLabels).every(([key, value]) => labels[key] === value) &&
    matchExpressions.every(({ key, values }) => values!.includes(labels[key]!))
  );
}

/** Conditions, any of which admits the other end. `field` is the one that holds its address. */
function peerMatches(peers: V1NetworkPolicyPeer[] | undefined, field: string, namespace: string, pods: V1Pod[]) {
  if (!peers?.length) return [''];
  return peers.flatMap(({ ipBlock, namespaceSelector, podSelector }) => {
    if (ipBlock)
      return [`${field} ${ipBlock.cidr}`, ...(ipBlock.except ?? []).map((range) => `${field} != ${range}`)].join(' ');
    const isIn = (name: string) =>
      namespaceSelector ? selects(namespaceSelector, { 'kubernetes.io/metadata.name': name }) : name === namespace;
    return pods
      .filter(({ metadata }) => isIn(metadata!.namespace!) && selects(podSelector, metadata!.labels))
      .map(({ status }) => `${field} ${status!.podIP}`);
  });
}

function portMatches(ports: V1NetworkPolicyPort[] | undefined) {
  return ports?.length ? ports.map(({ protocol, port }) => `${protocol!.toLowerCase()} dport ${port}`) : [''];
}

function chain(direction: 'Ingress' | 'Egress', policies: V1NetworkPolicy[], pods: V1Pod[]) {
  const [own, other] = direction === 'Ingress' ? ['ip daddr', 'ip saddr'] : ['ip saddr', 'ip daddr'];
  const rules = pods.flatMap(({ metadata, status }) => {
    const namespace = metadata!.namespace!;
    const applying = policies
      .filter((policy) => policy.metadata!.namespace === namespace)
      .map(({ spec }) => spec!)
      .filter((spec) => spec.policyTypes!.includes(direction) && selects(spec.podSelector, metadata!.labels));
    if (applying.length === 0) return [];
    const allowed = applying
      .flatMap((spec): any[] => (direction === 'Ingress' ? spec.ingress : spec.egress) ?? [])
      .flatMap((rule) =>
        peerMatches(rule._from ?? rule.to, other, namespace, pods).flatMap((peer) =>
          portMatches(rule.ports).map((port) => `${peer} ${port} accept`),
        ),
      );
    return [...allowed, 'drop'].map((rule) => `${own} ${status!.podIP} ${rule}`);
  });
  const head = ['type filter hook forward priority filter', 'ct state established,related accept'];
  return `chain ${direction} {\n${[...head, ...rules].join('\n')}\n}`;
}

export function rulesFor(policies: V1NetworkPolicy[], allPods: V1Pod[]) {
  const pods = allPods.filter(({ status }) => status?.podIP && ['Pending', 'Running'].includes(status.phase!));
  const chains = [chain('Egress', policies, pods), chain('Ingress', policies, pods)];
  return `table ip policies\ndelete table ip policies\ntable ip policies {\n${chains.join('\n')}\n}\n`;
}
