import type { Summary } from '../api/datasources';

/** What each tab of a datasource's page is given. */
export interface SectionProps {
  name: string;
  /** A datasource that has been dropped has none, though it has a history. */
  summary?: Summary;
}
