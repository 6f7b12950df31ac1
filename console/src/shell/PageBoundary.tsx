import { TriangleAlert } from 'lucide-react';
import { Component, type ReactNode } from 'react';
import { Button } from '../ui/controls';
import { Empty } from '../ui/status';

interface State {
  error?: Error;
}

/** Keeps the rest of the console working when a page fails, as when its code cannot be fetched. */
export class PageBoundary extends Component<{ children: ReactNode }, State> {
  override state: State = {};

  static getDerivedStateFromError(error: Error): State {
    return { error };
  }

  override render(): ReactNode {
    if (!this.state.error) return this.props.children;
    return (
      <Empty icon={TriangleAlert} title="This page cannot be shown">
        <p>{this.state.error.message}</p>
        <Button onClick={() => location.reload()}>Reload</Button>
      </Empty>
    );
  }
}
