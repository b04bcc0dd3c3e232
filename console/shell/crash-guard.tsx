import { Component, type ReactNode } from 'react';
import { Problem } from '../components/states.tsx';

/** A page that fails, as when an upgrade has replaced its code, leaves the navigation working. */
export class CrashGuard extends Component<{ children: ReactNode }, { error?: Error }> {
  override state: { error?: Error } = {};

  static getDerivedStateFromError(error: Error): { error: Error } {
    return { error: new Error(`This page could not be shown: ${error.message}`) };
  }

  override render(): ReactNode {
    const { error } = this.state;
    return error ? <Problem error={error} retry={() => location.reload()} /> : this.props.children;
  }
}
